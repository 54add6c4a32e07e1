"""How links say "log out", "delete" and "unsubscribe", in the commoner languages."""

import re
import unicodedata
from typing import NamedTuple

LOGS_OUT = "a log-out link"
DELETES = "a link that deletes"
UNSUBSCRIBES = "a link that unsubscribes"

# These are matched against `words`. Chinese and Japanese put no space between a verb and its object.
_LOG_OUT = (
    r"(?:do|user)?(?:log|sign) ?(?:me )?(?:out|off)|end ?session|abmelden|abmeldung|ausloggen"
    r"|(?:se |me )?deconnecter|deconnexion|cerrar (?:la )?sesion|desconectar(?:se)?|disconnetti(?:ti)?"
    r"|(?:terminar|encerrar) (?:a )?sessao|uitloggen|afmelden|logga ut|logg ut|log ud|kirjaudu ulos"
    r"|wyloguj|odhlasit|kijelentkezes|deconectare|c\u0131k\u0131s yap|oturumu kapat"
    r"|выити|ログアウト|サインアウト"
    r"|đang xuat|αποσυνδεση|התנתקות?|התנתק|خروج از حساب|退出登录|登出|로그아웃|تسجيل الخروج"
)
_LEAVE = r"esci|salir|sair|quitter|keluar|выход|виити|退出|注销"  # which mean it only when alone
_DELETE = (
    r"(?:do)?(?:delete|remove)(?:all|item|user|post|file|account|comment)?|destroy|erase|trash|purge|discard"
    r"|revoke|deactivate|(?:close|cancel|terminate) (?:my |your |this )?(?:account|order|booking)"
    r"|(?:empty|clear) (?:my |the )?(?:cart|basket|bin|history|all)"
    r"|loe?schen|entfernen|supprimer|effacer|retirer|eliminar?|borrar|suprimir|quitar|excluir|apagar|remover"
    r"|eliminare|cancella|rimuovi|verwijder(?:en)?|radera|ta bort|slett?|poista|usun|smazat|odstranit"
    r"|torles|sterge(?:ti)?|sil|hapus|xoa|удалить|видалити|изтрии|διαγραφη|מחק|מחיקה|حذف|ลบ"
    r"|\w{0,8}(?:削除(?:する)?|삭제(?:하기)?)|(?:删除|刪除|移除)\w{0,4}"
)
_UNSUBSCRIBE = (
    r"un ?subscribe|unsub|opt ?out|unfollow|unwatch|leave (?:this |the )?(?:group|list|team)"
    r"|(?:cancel|end|stop) (?:my |your |this )?(?:subscription|membership|plan|emails)"
    r"|abbestellen|austragen|kundigen|(?:se |me )?(?:desabonner|desinscrire)|desabonnement|desinscription"
    r"|resilier|dar(?:se|me|te)? de baja|(?:cancelar|anular) (?:la |a )?(?:suscripcion|inscricao|assinatura)"
    r"|desuscribirse|descadastrar|disiscriviti|annulla (?:l )?iscrizione|uitschrijven|opzeggen|avregistrera"
    r"|avsluta prenumeration|afmeld|wypisz|dezabonare|leiratkozas|berhenti berlangganan|отписаться"
    r"|відписатися|الغاء الاشتراك|إلغاء الاشتراك|\w{0,8}(?:配信停止|購読解除|登録解除|退会(?:する)?)"
    r"|(?:退订|退訂|取消订阅|取消訂閱)\w{0,4}|구독 ?(?:취소|해지)|수신 ?거부"
)
_OWN = r"this|these|that|my|me|your|all|selected|from"  # what follows is the user's, and no example
_ANY = r"an?|ein\w*|une?|una?|uma?"

_between_words = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])").split


class Command(NamedTuple):
    """One kind of action, as each place words it. The patterns are matched against `words`."""

    reason: str
    in_url: re.Pattern[str]  # a longer part of a URL, such as how-to-delete-files, names an article
    in_text: re.Pattern[str]
    in_icon: re.Pattern[str]  # whose label may go on to name what it acts on

    @classmethod
    def of(cls, reason: str, verb: str, alone: str = "(?!)") -> "Command":
        verb = f"(?:{verb})"
        return cls(
            reason,
            re.compile(rf"(?:\w+ )?{verb}|{verb}(?: (?:{_OWN}))? \w+|{alone}"),
            re.compile(
                rf"(?:\w+ )?{verb}(?! (?:{_ANY}) )(?: \w+){{0,3}}|(?:(?!to )\w+ ){{2}}{verb}"
                rf"|(?:click (?:here )?to )?{verb}(?: (?:{_OWN}) .*)?|{alone}"
            ),
            re.compile(rf"(?:.* )?{verb}(?: .*)?|{alone}"),
        )


COMMANDS = (
    Command.of(LOGS_OUT, _LOG_OUT, _LEAVE),
    Command.of(UNSUBSCRIBES, _UNSUBSCRIBE),
    Command.of(DELETES, _DELETE, "del|rm"),
)


def words(text: str) -> str:
    """In lower case, without accents or punctuation, and with a space between the words of logOut."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(filter(None, _between_words(unicodedata.normalize("NFC", bare)))).lower()
